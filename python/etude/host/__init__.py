"""The trusted side: simulators, motion, perception and rendering."""
