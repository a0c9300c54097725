"""A form for each kind of step."""

from poisscal_engine.data import steps
from poisscal_gui.data.forms.base import Form, Setting
from poisscal_gui.data.forms.derive import ArithmeticForm, BandsForm, ChooseForm, TimeForm, TransformForm
from poisscal_gui.data.forms.events import EventsForm
from poisscal_gui.data.forms.reshape import SumForm, WideForm
from poisscal_gui.data.forms.tidy import FilterForm, LevelsForm, TypeForm

__all__ = ["FORMS", "GROUPS", "Form", "Setting"]

GROUPS: tuple[dict[type, type[Form]], ...] = (
    {steps.Filter: FilterForm, steps.SetType: TypeForm, steps.Levels: LevelsForm},
    {
        steps.Transform: TransformForm,
        steps.Arithmetic: ArithmeticForm,
        steps.Bands: BandsForm,
        steps.Choose: ChooseForm,
        steps.TimeBetween: TimeForm,
    },
    {steps.WideToLong: WideForm, steps.CountEvents: EventsForm, steps.SumRows: SumForm},
)
"""As the menu shows them."""

FORMS = {step: form for group in GROUPS for step, form in group.items()}
