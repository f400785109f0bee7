"""The exceptions. Their text is what the command prints."""


class Error(Exception):
    """There is no result."""


class Refused(Error, ValueError):
    """The input was refused. `line` is the line of the file at fault, where there is one."""

    def __init__(self, text: str, line: int | None = None) -> None:
        super().__init__(text)
        self.line = line
