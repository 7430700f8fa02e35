"""What an import did."""

from dataclasses import dataclass, field

from backscroll.importers.items import Note, Skip
from backscroll.messages import Message

MAX_LISTED = 20
PREVIEWED = 5


@dataclass(slots=True, kw_only=True)
class ImportReport:
    added: int = 0
    existing: int = 0
    edited: int = 0
    skipped: dict[str, int] = field(default_factory=dict)  # rows, by reason
    problems: list[str] = field(default_factory=list)  # the first that cost messages, with places
    notes: list[str] = field(default_factory=list)  # what was assumed
    formats: dict[str, int] = field(default_factory=dict)  # files, by format
    conversations: dict[str, str | None] = field(default_factory=dict)  # titles, by id
    preview: list[Message] = field(default_factory=list)  # the first messages of a dry run

    def skip(self, skip: Skip, count: int = 1) -> None:
        if count:
            self.skipped[skip.reason] = self.skipped.get(skip.reason, 0) + count
        if skip.problem and len(self.problems) < MAX_LISTED:
            self.problems.append(skip.problem)

    def note(self, note: Note) -> None:
        if note.text not in self.notes and len(self.notes) < MAX_LISTED:
            self.notes.append(note.text)
