"""`textbayes audit`."""

import textbayes
from textbayes.cli.options import DataPaths, Jobs, OutputFormat, OutputPath, Raw
from textbayes.cli.reading import LabelledReading, working_on
from textbayes.cli.terminal import counted, note


def audit(
    files: DataPaths,
    *,
    output: OutputPath = None,
    format: OutputFormat = None,
    raw: Raw = False,
    reading: LabelledReading,
    jobs: Jobs = None,
) -> None:
    """List the rows whose label seems wrong, most suspect first."""
    from textbayes.cli.suspects import suspect_rows
    from textbayes.files.writing.output import open_output

    with open_output(output, format=format, raw=raw, inputs=files) as write:
        dataset = reading.open(files, keep_columns=True)
        with working_on(dataset, "Auditing"):
            found = textbayes.audit(dataset, n_jobs=jobs)
            rows = suspect_rows(dataset, found, name_files=len(files) > 1)
        write(rows)
    note(f"{counted(len(rows), 'row')} of {dataset.row_count:,} may have a wrong label.")
