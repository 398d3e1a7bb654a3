"""The desk in a browser, and the HTTP API: parse, call a job, show."""
