"""What lies on top of a PDF page: the values in a form, typed text, comments, stamps and ink."""

import ctypes
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

import pypdfium2 as pdfium
from pypdfium2 import raw

from tabthink.documents.layout.pieces import Piece
from tabthink.documents.marks import TICKED, UNTICKED, comment, unread
from tabthink.documents.readers.pdf.view import View

_UNREAD = {
    raw.FPDF_ANNOT_INK: "handwriting",
    raw.FPDF_ANNOT_STAMP: "stamp",
    raw.FPDF_ANNOT_FILEATTACHMENT: "attached file",
    raw.FPDF_ANNOT_SOUND: "sound",
    **dict.fromkeys([raw.FPDF_ANNOT_MOVIE, raw.FPDF_ANNOT_SCREEN, raw.FPDF_ANNOT_RICHMEDIA], "video"),
    **dict.fromkeys([raw.FPDF_ANNOT_LINE, raw.FPDF_ANNOT_CIRCLE, raw.FPDF_ANNOT_POLYGON], "drawing"),
    raw.FPDF_ANNOT_THREED: "drawing",
}


@dataclass(slots=True)
class Annotations:
    fields: list[Piece] = field(default_factory=list)
    marks: list[Piece] = field(default_factory=list)
    #: Lines that strike text out.
    rules: list[Piece] = field(default_factory=list)

    @classmethod
    def of(cls, page: pdfium.PdfPage, form: Any, view: View) -> "Annotations":
        found = cls()
        for index in range(raw.FPDFPage_GetAnnotCount(page.raw)):
            annotation = raw.FPDFPage_GetAnnot(page.raw, index)
            kind = raw.FPDFAnnot_GetSubtype(annotation)
            skipped = kind in (raw.FPDF_ANNOT_LINK, raw.FPDF_ANNOT_POPUP)
            if not skipped and not raw.FPDFAnnot_GetFlags(annotation) & raw.FPDF_ANNOT_FLAG_HIDDEN:
                found._add(annotation, kind, form, view)
            raw.FPDFPage_CloseAnnot(annotation)
        return found

    def _add(self, annotation: Any, kind: int, form: Any, view: View) -> None:
        box = raw.FS_RECTF()
        raw.FPDFAnnot_GetRect(annotation, box)
        said = _string(raw.FPDFAnnot_GetStringValue, annotation, b"Contents")
        if kind == raw.FPDF_ANNOT_WIDGET:
            text, into = _value(annotation, form), self.fields
        elif kind == raw.FPDF_ANNOT_FREETEXT:
            text, into = said, self.fields
        else:
            text, into = (
                unread(_UNREAD[kind], said) if kind in _UNREAD else said and comment(said),
                self.marks,
            )
        into += [view.piece(text, box.left, box.bottom, box.right, box.top)] * bool(text)
        if kind == raw.FPDF_ANNOT_STRIKEOUT:
            quad, count = raw.FS_QUADPOINTSF(), raw.FPDFAnnot_CountAttachmentPoints(annotation)
            self.rules += [view.piece("", box.left, box.bottom, box.right, box.top)] * (not count)
            for index in range(count):
                raw.FPDFAnnot_GetAttachmentPoints(annotation, index, quad)
                xs, ys = (quad.x1, quad.x2, quad.x3, quad.x4), (quad.y1, quad.y2, quad.y3, quad.y4)
                self.rules.append(view.piece("", min(xs), min(ys), max(xs), max(ys)))


def _value(widget: Any, form: Any) -> str:
    kind = raw.FPDFAnnot_GetFormFieldType(form, widget) if form else -1
    if kind == raw.FPDF_FORMFIELD_PUSHBUTTON:
        return ""
    if kind == raw.FPDF_FORMFIELD_SIGNATURE:
        return unread("signature") if raw.FPDFAnnot_HasKey(widget, b"V") else "[not signed]"
    state = _string(raw.FPDFAnnot_GetStringValue, widget, b"AS")
    if state or kind in (raw.FPDF_FORMFIELD_CHECKBOX, raw.FPDF_FORMFIELD_RADIOBUTTON):
        return TICKED if (state != "Off" if state else raw.FPDFAnnot_IsChecked(form, widget)) else UNTICKED
    if kind in (raw.FPDF_FORMFIELD_COMBOBOX, raw.FPDF_FORMFIELD_LISTBOX):
        options = range(raw.FPDFAnnot_GetOptionCount(form, widget))
        # The value may be a code for the option that is shown.
        if chosen := [at for at in options if raw.FPDFAnnot_IsOptionSelected(form, widget, at)]:
            return ", ".join(_string(raw.FPDFAnnot_GetOptionLabel, form, widget, at) for at in chosen)
    # Programs that join PDFs often lose the list of fields, and leave each value on its widget.
    value = _string(raw.FPDFAnnot_GetStringValue, widget, b"V")
    return (
        _string(raw.FPDFAnnot_GetFormFieldValue, form, widget) if kind > 0 else value
    ) or "[not filled in]"


def _string(get: Callable[..., int], *arguments: Any) -> str:
    size = get(*arguments, None, 0)
    buffer = (ctypes.c_ushort * (size // 2 + 1))()
    get(*arguments, buffer, size)
    return " ".join(bytes(buffer).decode("utf-16-le", "replace").rstrip("\0").split())
