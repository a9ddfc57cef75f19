"""All that a navigator sees: the map, the signposts and the tools."""
