"""The unit, as systemd reads it."""

import json
import shutil

import pytest

from harness import BUILD, TOOL, execute, needs_root
from servers import DEPLOY, under_own_kernel

pytestmark = pytest.mark.skipif(not shutil.which("systemd-analyze"), reason="systemd is not installed")


def test_systemd_accepts_the_unit(tmp_path):
    unit = tmp_path / "gpuscope.service"
    text = (DEPLOY / "systemd/gpuscope.service").read_text()
    unit.write_text(text.replace("ExecStart=gpuscope", f"ExecStart={TOOL}"))
    assert "gpuscope.service" not in execute("systemd-analyze", "verify", "--man=no", unit).stderr
    execute("systemd-analyze", "security", "--offline=true", "--threshold=25", unit)


@pytest.mark.slow
@needs_root
def test_the_unit_starts_and_may_read_the_kernel_log(tmp_path):
    # The played machine has the real kernel's log, which only CAP_SYSLOG opens.
    (tmp_path / "gpuscope").write_text("""#!/bin/sh
        exec /usr/local/lib/gpuscope sim h100 -- sh -c \\
          'ln -s /dev/kmsg $GPUSCOPE_SYSROOT/dev/kmsg && exec /usr/local/lib/gpuscope "$@"' sh "$@"
    """)
    (tmp_path / "ask.service").write_text(
        "[Unit]\nWants=gpuscope.service\nAfter=gpuscope.service\nSuccessAction=poweroff-immediate\n"
        "FailureAction=poweroff-immediate\n[Service]\nType=oneshot\nStandardOutput=tty\nExecStart=bash /mnt/ask\n"
    )
    (tmp_path / "ask").write_text("""
        get() { exec 3<> /dev/tcp/127.0.0.1/9400 && printf 'GET %s HTTP/1.0\\r\\n\\r\\n' $1 >&3 && tail -n 1 <&3; }
        for try in {1..100}; do (get /snapshot) 2> /dev/null | grep -q schema && break; sleep 0.3; done
        echo "SNAPSHOT $(get /snapshot | grep -o '"installation":.*')"
        echo "USER $(ps -o uid= -p $(systemctl show --property=MainPID --value gpuscope))"
        sleep 0.5
    """)
    boot = f"""
        for folder in /usr/local /etc/systemd/system /run /var; do mount -t tmpfs -o mode=755 tmpfs $folder; done
        mkdir /usr/local/{{bin,lib}} /var/tmp
        install gpuscope /usr/local/bin
        cp {TOOL} /usr/local/lib && mkdir /usr/local/lib/sim && cp -a {BUILD}/sim/lib* /usr/local/lib/sim
        cp ask.service $DEPLOY/systemd/gpuscope.service /etc/systemd/system
        mount -t tmpfs tmpfs /tmp
        # None of this machine's own services starts.
        for folder in /lib/systemd/{{system-generators,system/*.target.wants}}; do mount -t tmpfs tmpfs $folder; done
        echo 1 > /proc/sys/kernel/dmesg_restrict
        exec env -i /lib/systemd/systemd --unit=ask.service --show-status=no
    """
    output = under_own_kernel(boot, tmp_path)
    assert 'SNAPSHOT "installation"' in output, output
    installation = json.loads("{" + output.partition("SNAPSHOT ")[2].partition("\n")[0])["installation"]
    assert installation["xids"] == []
    assert int(output.partition("USER ")[2].split()[0]) != 0
