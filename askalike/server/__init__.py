"""The HTTP API and the web page. They call the public Python API and nothing below it."""
