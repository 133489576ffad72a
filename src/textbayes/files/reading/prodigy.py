"""Prodigy's verdict on each row, which decides whether the row's label is true."""

from typing import NamedTuple

import pyarrow as pa
import pyarrow.compute as pc

from textbayes.files.arrow import as_text, joined, string, strings
from textbayes.files.formats.file_table import FileTable, Request, class_names, plain
from textbayes.files.reading.column_roles import Roles
from textbayes.files.reading.nested import is_nested, negated

ANSWER = "answer"


class RowAnswers(NamedTuple):
    yes_or_no: bool  # The file asks about one label only, so a rejected row is the other class.

    def teach(self, cells: pa.RecordBatch) -> pa.Array:
        """Mark the rows that can be learnt from."""
        void = ["ignore"] if self.yes_or_no else ["ignore", "reject"]
        return pc.invert(pc.is_in(as_text(cells.column(ANSWER)), strings(void)))

    def labels(self, cells: pa.RecordBatch, typed: pa.Array) -> pa.Array:
        if not self.yes_or_no:
            return typed
        rejected = pc.equal(as_text(cells.column(ANSWER)), string("reject"))
        rejected = pc.and_(rejected, pc.not_equal(typed, string("")))
        return pc.if_else(rejected, joined([negated(""), typed]), typed)


def answers_of(table: FileTable, roles: Roles, request: Request, alone: bool) -> RowAnswers | None:
    """None unless the labels are Prodigy's. A file is `alone` if no other is read with it."""
    if len(roles.label) != 1 or "JSON" not in table.how or ANSWER not in table.names:
        return None
    position, label = table.names.index(ANSWER), table.names[roles.label[0]]
    if position in roles.used or not {"accept", "reject", "ignore"} & {*table.values[position]}:
        return None
    asked = {*table.values[roles.label[0]]}
    if len(asked) != 1 or is_nested(table.sample.column(label)):
        return RowAnswers(yes_or_no=False)
    fits = plain(negated(*asked)) in class_names(request) if request.classes else alone
    every = (as_text(batch.column(label)).unique().to_pylist() for batch in table.batches([label]))
    return RowAnswers(yes_or_no=fits and all({*some} <= {*asked, ""} for some in every))
