"""The local page: browse, mark, review and export. It has no logic that the library lacks."""
