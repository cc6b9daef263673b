"""Writes the files beside it, as real programs save them.

Needs python-docx, XlsxWriter, openpyxl, reportlab, Pillow and LibreOffice.
"""

import datetime
import io
import os
import shutil
import subprocess
import tempfile
from typing import Any

import docx
import openpyxl
import xlsxwriter
from docx.shared import Pt
from PIL import Image, ImageDraw
from reportlab import platypus as rl
from reportlab.lib.styles import getSampleStyleSheet
from reportlab.lib.utils import ImageReader
from reportlab.pdfgen import canvas

os.chdir(os.path.dirname(os.path.abspath(__file__)))


def picture(colour: str, kind: str, size: tuple[int, int] = (160, 120)) -> Any:
    image = Image.new("RGB", size, colour)
    ImageDraw.Draw(image).ellipse((10, 10, 40, 40), "white")
    out = io.BytesIO()
    image.save(out, kind)
    out.seek(0)
    return out


def office(source: str, kind: str, target: str) -> None:
    with tempfile.TemporaryDirectory() as out:
        subprocess.run(
            ["soffice", "--headless", "--convert-to", kind, "--outdir", out, source], check=True, capture_output=True
        )
        shutil.move(os.path.join(out, os.listdir(out)[0]), target)


INTRO = (
    "The pump moves cold water from the lower tank to the upper one, and it runs without a pause for as long as "
    "the float switch stays closed. Its housing is made of cast iron, and its impeller of bronze."
)
TABLE = [["Bolt", "Torque", "Lowest temperature", "Remark"]] + [
    [
        f"M{n}",
        f"{3 * n}.5 Nm",
        f"-{n} °C",
        "Oil the thread lightly before you fit the washer and the nut" if n == 7 else "Dry",
    ]
    for n in range(4, 74)
]

d = docx.Document()
d.sections[0].header.paragraphs[0].text = "Acme confidential "
d.sections[0].header.paragraphs[0].add_run().add_picture(picture("green", "PNG"), width=Pt(40))
d.add_heading("Zephyr pump", 0)
d.add_heading("Overview", 1)
d.add_paragraph(INTRO)
p = d.add_paragraph("It lifts 10")
p.add_run("3").font.superscript = True
p.add_run(" litres an hour.")
p.add_run(" Hidden remark.").font.hidden = True
d.add_picture(picture("red", "JPEG"), width=Pt(160))
d.add_paragraph("Figure 1: The impeller", "Caption")
d.add_picture(picture("black", "PNG", (64, 64)), width=Pt(12))
d.add_page_break()
d.add_heading("Service", 1)
d.add_heading("Seals", 2)
d.add_paragraph("Drain the housing", "List Bullet")
d.add_paragraph("Replace the seal", "List Bullet")
d.add_picture(picture("blue", "PNG"), width=Pt(160))
d.add_heading("Torques", 2)
t = d.add_table(0, 4, "Table Grid")
for row in TABLE:
    for cell, text in zip(t.add_row().cells, row, strict=True):
        cell.text = text
d.save("python-docx.docx")
office("python-docx.docx", "pdf", "libreoffice.pdf")
office("python-docx.docx", "docx:MS Word 2007 XML", "libreoffice.docx")

styles = getSampleStyleSheet()


def furniture(c: Any, doc: Any) -> None:
    c.setFont("Helvetica", 8)
    c.drawString(72, 800, "Acme confidential")
    c.drawString(280, 30, f"Zephyr manual | {doc.page}")
    c.drawImage(ImageReader(picture("green", "PNG")), 480, 790, 40, 30)


def para(text: str, style: str = "BodyText") -> Any:
    return rl.Paragraph(text, styles[style])


rl.SimpleDocTemplate("reportlab.pdf", invariant=True).build(
    [
        para("Zephyr pump", "Title"),
        para("Overview", "Heading2"),
        para(INTRO),
        para("It lifts 10<super>3</super> litres an hour."),
        rl.Image(picture("red", "JPEG")),
        para("Figure 1: The impeller"),
        rl.Image(picture("black", "PNG", (64, 64)), 12, 12),
        rl.PageBreak(),
        para("Service", "Heading2"),
        para("Seals", "Heading3"),
        para("• Drain the housing"),
        para("• Replace the seal"),
        rl.Image(picture("blue", "PNG")),
        para("Torques", "Heading3"),
        rl.Table([TABLE[0]] + [r[:3] + [para(r[3])] for r in TABLE[1:]], [60, 80, 120, 140], repeatRows=1),
    ],
    onFirstPage=furniture,
    onLaterPages=furniture,
)

c = canvas.Canvas("encrypted.pdf", encrypt="secret", invariant=True)
c.drawString(72, 500, "Locked")
c.save()
for name, texts in {"scan.pdf": ["", ""], "part-scan.pdf": ["The first page.", "", "The third page."]}.items():
    c = canvas.Canvas(name, invariant=True)
    for text in texts:
        c.drawString(72, 500, text) if text else c.drawImage(ImageReader(picture("grey", "JPEG")), 0, 0, 595, 842)
        c.showPage()
    c.save()

book = xlsxwriter.Workbook("xlsxwriter.xlsx")
s = book.add_worksheet("Collection")
s.merge_range("B1:H1", "Inventory of the museum")
s.write_row("B3", ["Inv. No", "Name", "Room", "Acquired", "Tolerance", "Foto 2", "Insurance value", "Scratch"])
s.set_column("I:I", None, None, {"hidden": True})
for row, values in enumerate(
    [(7, "Amphora", -0.25, "a.jpg; b 1.png", 48000), (12, "Lyre", 0.1 + 0.2, "c.jpg", 91500.5)], 3
):
    s.write(row, 1, values[0], book.add_format({"num_format": '"INV-"0000'}))
    s.write(row, 2, values[1])
    s.write_datetime(
        row, 4, datetime.date(1999, 3, row), book.add_format({"num_format": 14 if row == 3 else "d mmm yyyy"})
    )
    s.write(row, 5, values[2], book.add_format({"num_format": '0.00" mm"'}))
    s.write(row, 6, values[3])
    s.write(row, 7, values[4], book.add_format({"num_format": "#,##0.00"}))
    s.write(row, 8, "scribble")
s.merge_range("D4:D5", "East hall")
s = book.add_worksheet("Bolts")
s.merge_range("A1:A2", "Bolt")
s.merge_range("B1:C1", "Torque")
s.write_row("B2", ["Min", "Max"])
s.write_row("A3", ["M6", 9])
s.write_formula("C3", "=B3+2", None, 11)
s = book.add_worksheet("Salaries")
s.write_column("A1", ["Salary", 70000])
s.hide()
book.close()
office("xlsxwriter.xlsx", "xlsx:Calc MS Excel 2007 XML", "libreoffice.xlsx")

book = openpyxl.Workbook()
book.epoch = openpyxl.utils.datetime.CALENDAR_MAC_1904
for row in [
    ["Name", "Due", "Share", "Barcode", "Spare", "Sum"],
    ["Valve", datetime.date(2024, 2, 29), 0.125, 4006381333931, True, "=1+1"],
]:
    book.active.append(row)
book.active["C2"].number_format = "0.0%"
book.save("openpyxl.xlsx")
