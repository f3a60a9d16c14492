"""Where the workflow and its resources are: inside an installed wheel, or at the root of a checkout."""

from confscreen.core.code_hash import PACKAGE

ROOT = PACKAGE / "bundle" if (PACKAGE / "bundle").is_dir() else PACKAGE.parents[1]
RESOURCES = ROOT / "resources"
