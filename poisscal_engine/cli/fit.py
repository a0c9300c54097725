"""`poisscal fit`: read, fit, answer, calibrate and verify."""

import argparse
from dataclasses import replace
from itertools import chain

from poisscal_engine.analysis import AnalysisSpec, analyse
from poisscal_engine.cli import DISAGREED, answer_options, calibration_options, model_options, output, read_options
from poisscal_engine.data import prepare, read
from poisscal_engine.encoding import results_json
from poisscal_engine.report.sections import pages

HELP = "Fit a Poisson GEE, check its calibration, and verify it against geepack."


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("data", metavar="DATA", help="a text, Excel, OpenDocument, SPSS, Stata, SAS or Parquet file")
    model_options.add_arguments(parser)
    output.add_arguments(parser)
    output.add_filing_arguments(parser)
    parser.add_argument("--reproduction", metavar="FOLDER", help="export the analysed rows with an R script")
    output.add_verification_arguments(parser)
    calibration_options.add_arguments(parser)
    answer_options.add_arguments(parser)
    answer_options.add_output_arguments(parser)
    read_options.add_arguments(parser)


def run(args: argparse.Namespace) -> int:
    answers, calibration = answer_options.from_arguments(args), calibration_options.from_arguments(args)
    second_files = [*dict.fromkeys(filter(None, (answers.predict_table, calibration.second_file)))]
    inputs = [args.data, args.steps, args.catalogue, *args.others, *second_files]
    output.check_paths(args, inputs, [args.save, args.predictions])
    output.start_r(args)

    source, steps, others = read_options.inputs(args, args.data, second_files)
    seconds = [replace(read_options.further(args, path), name=path) for path in second_files]
    prepared = prepare(source, steps, others)
    model = model_options.from_arguments(args, prepared.table.columns)
    spec = AnalysisSpec(model=model, answers=answers, calibration=calibration)
    analysis = analyse(prepared.table, spec, tables={second.name: read(second).table for second in seconds})
    analysis = output.verified(args, analysis)

    if args.report or args.save:
        output.file(args, (source, *others, *seconds), steps, spec, prepared, analysis)
    if args.reproduction:
        from poisscal_engine.reproduction import export_reproduction

        export_reproduction(analysis.fit, args.reproduction)
    if analysis.answers:
        answer_options.write_outputs(args, analysis.answers)
    output.emit(
        args,
        lambda: results_json(analysis, prepared),
        lambda: [*output.data_sections(prepared), *chain(*pages(analysis).values())],
    )
    return DISAGREED if analysis.verification and analysis.verification.verdict == "differs" else 0
