"""Print the options with which pip can install the workbench here, or say why none will do."""

import platform
import sys


def pip_options(python: tuple, macos: str, processor: str) -> str:
    if not (3, 11) <= python < (3, 14):
        sys.exit(
            f"This is Python {python[0]}.{python[1]}, and the workbench needs 3.11, 3.12 or 3.13 (gensim has no wheel "
            "for later ones). Install one and run: make lab PYTHON=python3.13. With conda, use environment.yml."
        )
    if macos and processor != "arm64":
        sys.exit(
            "PyTorch has no wheel for Intel Macs after 2.2, and the workbench needs 2.6. On Apple silicon, use a "
            "Python built for arm64. On an Intel Mac, use another computer, or Linux in a virtual machine."
        )
    if macos and int(macos.split(".")[0]) < 14:
        print("The tested PyTorch needs macOS 14, so pip chooses older versions for this Mac.", file=sys.stderr)
        return "--prefer-binary"
    return "-c constraints.txt"


if __name__ == "__main__":
    print(pip_options(sys.version_info[:2], platform.mac_ver()[0], platform.machine()))
