"""The sweeps that come with pycheck, one a module. The module `frame_index` is `frame-index`."""
