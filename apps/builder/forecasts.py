"""What a design would come to, judged from the uploads' summaries."""

from ml.data.table import name_key
from ml.errors import InputError
from ml.results.forecast import Aim, Dimensions, Forecast, forecast
from ml.stats.power import Spread
from ml.study.protocols.base import Protocol
from ml.study.schema import StudyFile
from ml.study.workload import workload_of

from .choices import rows_at_most, usual_conditions
from .shelf import Shelf

_TYPICAL_WORDS = 20


def protocol_of(file: StudyFile, shelf: Shelf) -> Protocol:
    """A design that cannot be laid out is refused at once, rather than in the build."""
    names, known = file.design.conditions or usual_conditions(file, shelf), file.known_conditions()
    protocol = file.design.laid_out(names)
    protocol.check({name: known[name] for name in names})
    return protocol


def check_design(file: StudyFile, shelf: Shelf) -> None:
    needed = protocol_of(file, shelf).rows_needed
    if (most := rows_at_most(file, shelf)) and needed > most:
        raise InputError(f"There are only {most:,} rows to draw {needed:,} items from.")


def forecast_of(file: StudyFile, shelf: Shelf, aim: Aim) -> Forecast:
    protocol = protocol_of(file, shelf)
    workload = workload_of(protocol, file.practice_count, _words(file, shelf))
    return forecast(Dimensions.of(protocol, workload.minutes), aim, Spread())


def _words(file: StudyFile, shelf: Shelf) -> float:
    if not (upload := shelf.upload(file.items.file)) or not upload.outline:
        return _TYPICAL_WORDS
    wanted = {name_key(str(column)) for column in file.items.text}
    return sum(
        column.words
        for number, column in enumerate(upload.outline.columns, 1)
        if wanted & {name_key(column.title), str(number)}
    )
