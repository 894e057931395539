"""Work outside the stage graph. A module names its ROLE and adds its timers in install()."""
