"""What `scale: log` asks of a column."""

from twinfer.data import Data
from twinfer.errors import UserError
from twinfer.formatting import count, exact


def require_positive(data: Data, column: str) -> None:
    values = data.frame[column]
    if len(bad := values[values <= 0]):
        raise UserError(
            f'Only values above 0 have a logarithm, but column "{column}" has '
            f"{count(len(bad), 'value')} at or below 0, the first being {exact(bad.iloc[0])} "
            f"({data.place(int((values <= 0).argmax()))}). Correct them, or remove `scale: log`.",
            "scale",
        )
