"""The sheets of XLSX, XLS and ODS files, with each cell as the workbook shows it. No formula or macro is run."""
