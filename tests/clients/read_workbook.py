"""Prints the sheets of the workbook WORKBOOK as JSON, with each cell's type."""

import json
import os

import openpyxl

book = openpyxl.load_workbook(os.environ["WORKBOOK"])
sheets = {
    sheet.title: [[f"{cell.data_type}:{cell.value}" for cell in row] for row in sheet.iter_rows()]
    for sheet in book
}
print(json.dumps(sheets))
