"""Publishing text: deciding which document a file revises, and storing its new wording."""
