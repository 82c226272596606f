"""What the scripts of the rules share: arguments, stored steps and recorded failures."""

from ringpool.garbage import collect_rarely

collect_rarely()
