"""The reference pose: how each bone lies anatomically, whatever the rest pose and its bone rolls are."""
