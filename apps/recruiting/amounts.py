"""Reading a researcher's file of bonus amounts."""

from apps.annotate.selectors import annotator_get
from apps.studies.models import Study
from ml.data.files import File
from ml.data.reading import read_table
from ml.data.table import Row, name_key
from ml.errors import InputError, map_rows

from .money import parse_minor_units

_ID_COLUMNS = ("annotator", "platform_id", "participant_id", "id")


def amounts_read(file: File, study: Study, currency: str, notes: list[str]) -> dict[int, int]:
    """Return the amounts in minor units, by annotator id. Empty and zero amounts are left out."""
    table = read_table(file, names=["amount"], notes=notes)
    header = [name_key(cell) for cell in table.header or ()]
    id_index = table.index(next((n for n in _ID_COLUMNS if name_key(n) in header), _ID_COLUMNS[0]))
    amount_index, amounts = table.index("amount"), dict[int, int]()

    def add(row: Row) -> None:
        name, cell = row.cells[id_index] or "", row.cells[amount_index]
        try:
            if (annotator := annotator_get(study, name)).pk in amounts:
                raise InputError(f"{name!r} is in an earlier row too.")
            amounts[annotator.pk] = 0 if cell == "" else parse_minor_units(cell or "", currency)
        except InputError as error:
            raise InputError(f"{table.path}, {row.place}: {error}") from None

    map_rows(add, table.rows)
    return {pk: amount for pk, amount in amounts.items() if amount}
