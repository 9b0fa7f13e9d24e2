"""Jobs that misbehave, for the child processes to import."""

import os
import signal
import time


def act(how):
    if how == "hang":
        time.sleep(600)
    if how == "freeze":
        os.kill(os.getpid(), signal.SIGSTOP)
    if how == "exit":
        os._exit(7)
    if how == "raise":
        raise ZeroDivisionError("by design")
    print("noise on standard output", flush=True)
    return {"unknown": [], "did": how}
