"""The ports over the JavaScript host. The only importer of `pyodide` and `js`."""
