"""Verification of a fit, and of what follows from it, against R's geepack and base R."""

from poisscal_engine.verification.fingerprint import fingerprint
from poisscal_engine.verification.recipe import DataFiles
from poisscal_engine.verification.subject import Subject
from poisscal_engine.verification.verifying import verify
from poisscal_engine.verification.waiting import Wait, foresee
from r_crosscheck import Verification, find_r, warm_up

__all__ = [
    "DataFiles",
    "Subject",
    "Verification",
    "Wait",
    "find_r",
    "fingerprint",
    "foresee",
    "verify",
    "warm_up",
]
