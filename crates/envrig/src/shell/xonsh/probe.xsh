# Runs after the start-up files. The probe fills in the @WORDS@.
def __envrig_report():
    import os, signal
    __xonsh__.builtins.events.on_pre_prompt.fire()
    with open(@NAMES@, "w", errors="replace") as names:
        names.write("".join("alias " + name + "\n" for name in __xonsh__.aliases) + "ready\n")
    pairs = [name + "=" + value for name, value in __xonsh__.env.detype().items()]
    with open(@VALUES@, "wb") as values:
        values.write(os.fsencode("\0".join(pairs + [@END@, ""])))
    os.kill(os.getpid(), signal.SIGSTOP)
    os.kill(os.getpid(), signal.SIGKILL)

__envrig_report()
