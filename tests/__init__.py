"""A regular package, since a dependency installs one of this name, which would come first."""
