"""Run a command, and print its exit code, seconds and peak kilobytes.

A command's peak memory starts at that of the process that started it, so this one imports next to nothing.
"""

import os
import subprocess
import sys
import time

if __name__ == "__main__":
    start = time.perf_counter()
    _, status, usage = os.wait4(subprocess.Popen(sys.argv[1:], stdout=subprocess.DEVNULL).pid, 0)
    print(os.waitstatus_to_exitcode(status), time.perf_counter() - start, usage.ru_maxrss)
