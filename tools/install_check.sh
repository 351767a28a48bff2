#!/usr/bin/env bash
# tools/install_check.sh PYTHON [wheel|sdist|git|lowest ...]
# Install the committed code as users do, outside the checkout. Then run the demo, and ask the playground for a step.
# "lowest" is the wheel with the oldest version of each direct dependency that it allows.
set -euo pipefail
root="$(cd "$(dirname "$0")/.." && pwd)"
python="$1"
shift
work="$(mktemp -d)"
trap 'rm -rf "$work"; kill $(jobs -p) 2>/dev/null || true' EXIT
cd "$work"
git clone --quiet "$root" source
uv build --quiet --python "$python" --out-dir dist source

for way in ${@:-wheel sdist git lowest}; do
    uv venv --quiet --python "$python" "$way"
    case "$way" in
        wheel) uv pip install --quiet --python "$way" dist/*.whl ;;
        sdist) uv pip install --quiet --python "$way" dist/*.tar.gz ;;
        git) uv pip install --quiet --python "$way" "git+file://$work/source" ;;
        lowest)
            uv pip install --quiet --python "$way" --resolution lowest-direct --requirements source/pyproject.toml
            uv pip install --quiet --python "$way" --no-deps dist/*.whl
            ;;
    esac
    "$way/bin/centroidal" demo --out "demo-$way" >/dev/null
    test -s "demo-$way/report.html"
    "$way/bin/centroidal" playground --no-browser "demo-$way/wine.csv" >"$way.log" &
    until grep -q http "$way.log"; do
        kill -0 $!
        sleep 0.2
    done
    address="$(grep -o 'http[^#]*' "$way.log")"
    curl --silent --fail --noproxy '*' "${address}main.js" >/dev/null
    curl --silent --fail --noproxy '*' --data '{"setup": {}, "step": 6}' "${address}api/frame" | grep -c '"cells"' >/dev/null
    kill $!
    echo "$("$way/bin/python" --version), $way: the demo ran, and the playground answered"
done
