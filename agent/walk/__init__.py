"""Starting, limiting and streaming one question. The loop itself is in `navigators`."""
