"""One line for each finished step, in place of Snakemake's log."""

import logging
import re
import sys


def show_progress() -> None:
    # On a full disk, each line that Snakemake failed to log would print a traceback.
    logging.raiseExceptions = False
    logging.getLogger("snakemake.logging").addFilter(_Progress())


class _Progress(logging.Filter):
    def __init__(self) -> None:
        super().__init__()
        self.messages: dict[int, str] = {}
        self.finished = ""
        self.explained = False

    def filter(self, record: logging.LogRecord) -> bool:
        fields = vars(record)
        match str(fields.get("event")):
            case "job_info":
                self.messages[fields["jobid"]] = fields["rule_msg"]
            case "job_finished":
                self.finished = self.messages.get(fields["job_id"], "")
            case "progress" if self.finished:
                # The last job is the target itself, which does nothing.
                steps = str(fields["total"] - 1)
                print(f"[{fields['done']:>{len(steps)}}/{steps}] {self.finished}", file=sys.stderr)
            case "job_error":
                return not self.explained
        if record.levelno < logging.WARNING:
            return False
        # The run's last words tell of an open file or an interruption, and need no traceback.
        explained = bool(re.search(r"^(InUse|WorkerDied) in file", record.getMessage(), re.M))
        self.explained |= explained
        return not explained
