"""How much a file may hold. The limits are far above real use, and keep a wrong file from filling memory."""

from counterscope.errors import FileFaults

MB = 1024 * 1024

FILE_BYTES = 4096 * MB
# A JSON document and a workbook are held in memory; the other formats stream.
JSON_BYTES = 256 * MB
XLSX_UNPACKED_BYTES = 512 * MB
ZIP_UNPACKED_BYTES = 256 * MB
XLSX_CELLS = 20_000_000
PARQUET_GROUP_BYTES = 2048 * MB

ROWS = 10_000_000
COLUMNS = 16_384
CELL_CHARACTERS = 1_000_000
LINE_CHARACTERS = 16_000_000
NESTING = 32

# Reading stops after this many faults.
FAULTS = FileFaults.MOST
