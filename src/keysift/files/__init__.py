"""Users' files in and out: tables, keyword lists, review sheets, pages and the model file."""
