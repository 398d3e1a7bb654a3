"""The parts of trafilatura that pages are read with."""

import warnings

with warnings.catch_warnings():
    # Its downloader, which is never used here, warns on import that it has no SOCKS support.
    warnings.filterwarnings("ignore", message="SOCKS support")
    from trafilatura import bare_extraction, extract_metadata, load_html
    from trafilatura.metadata import strip_site_suffix
    from trafilatura.settings import Document

__all__ = ["Document", "bare_extraction", "extract_metadata", "load_html", "strip_site_suffix"]
