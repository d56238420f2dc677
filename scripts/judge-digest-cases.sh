# shellcheck shell=bash disable=SC2034,SC2016
# The failing projects of judge-digest. Each function takes start, middle or end, writes a project
# into the current folder, and sets `command` and `explanation`: text of the line that says why it failed.
#
# The digest's rules were developed against the tuning set. The held-out set fails in other ways,
# and scored 14 of 15 when first judged. That miss was then fixed, so a fair new figure needs new cases.

# Which of the items numbered 1 to $2 is at position $1.
item_at() {
    case $1 in
    start) echo 1 ;;
    middle) echo $((($2 + 1) / 2)) ;;
    end) echo "$2" ;;
    esac
}

cargo_project() {
    mkdir src tests
    printf '[package]\nname = "shop"\nversion = "0.1.0"\nedition = "2021"\n[profile.dev]\ndebug = false\n' >Cargo.toml
}

# One failed assertion among tests that log errors, or panic on purpose, and pass.
tuning_cargo() {
    local bad i
    bad=$(item_at "$1" 900)
    cargo_project
    for i in $(seq -w 900); do
        if ((10#$i == bad)); then
            echo "#[test] fn t${i}_total() { assert_eq!(4000 + 217, 4200); }"
        elif ((10#$i % 10 == 3)); then
            echo "#[test] #[should_panic] fn t${i}_refuses() { panic!(\"bad input $i\"); }"
        else
            echo "#[test] fn t${i}_reports_error() { println!(\"ERROR request $i failed, trying again\"); }"
        fi
    done >src/lib.rs
    command='cargo test --lib -- --nocapture --test-threads=1'
    explanation='left: 4217'
}

# Three packages, tested in turn, with hundreds of warnings.
tuning_pytest() {
    local bad package i
    bad=$(item_at "$1" 3)
    for package in 1 2 3; do
        {
            echo 'import warnings'
            for i in {1..300}; do
                echo "def test_error_is_handled_$i(): warnings.warn('call $i is old', DeprecationWarning)"
            done
            ((package != bad)) || printf 'def test_total():\n    total = 4000 + 217\n    assert total == 4200\n'
        } >"test_package$package.py"
    done
    command='s=0; for file in test_*.py; do pytest -v "$file" || s=1; done; exit $s'
    explanation='assert 4217 == 4200'
}

# Three projects, built in turn, that list what they emit.
tuning_tsc() {
    local bad project i
    bad=$(item_at "$1" 3)
    for project in 1 2 3; do
        mkdir "p$project"
        echo '{"compilerOptions": {"lib": ["es5"], "types": [], "declaration": true}}' >"p$project/tsconfig.json"
        for i in {1..200}; do
            echo "export const code = $i;" >"p$project/error-page-$i.ts"
        done
    done
    echo 'export const total: number = "many";' >"p$bad/cart.ts"
    command='s=0; for project in p?; do tsc -p "$project" --listEmittedFiles || s=1; done; exit $s'
    explanation="Type 'string' is not assignable to type 'number'"
}

# One compile error among hundreds of warnings.
tuning_gcc() {
    local bad file i
    bad=$(item_at "$1" 31)
    for file in $(seq -w 31); do
        for i in {1..15}; do
            echo "int on_error_$i(int code) { int unused_$i; return $i; }"
        done >"unit$file.c"
        ((10#$file != bad)) || echo 'int total(void) { return grand_totl; }' >>"unit$file.c"
    done
    printf 'CFLAGS = -Wall -Wextra\nall: $(patsubst %%.c,%%.o,$(sort $(wildcard *.c)))\n' >Makefile
    command='LC_ALL=C make -k'
    explanation="'grand_totl' undeclared"
}

# Three shards, run in turn.
tuning_playwright() {
    local bad i
    bad=$(item_at "$1" 600)
    {
        echo 'const { test, expect } = require("@playwright/test");'
        for i in {1..600}; do
            echo "test('shows an error when payment $i failed', () => expect($((i == bad ? 4217 : 4200))).toBe(4200));"
        done
    } >shop.spec.js
    command='s=0; for i in 1 2 3; do playwright test --fully-parallel -j1 --reporter=list --shard=$i/3 || s=1; done; exit $s'
    explanation='Received: 4217'
}

# Five test binaries after a build full of warnings. One test unwraps an error.
held_out_cargo() {
    local bad suite i
    bad=$(item_at "$1" 5)
    cargo_project
    for i in {1..40}; do
        echo "fn failed_attempt_$i() {}"
    done >src/lib.rs
    for suite in {1..5}; do
        for i in {1..250}; do
            echo "#[test] fn a_failed_upload_is_an_error_and_not_a_panic_$i() {}"
        done >"tests/suite$suite.rs"
    done
    echo '#[test] fn port() { "80a".parse::<u16>().unwrap(); }' >>"tests/suite$bad.rs"
    command='cargo test --tests --no-fail-fast'
    explanation='ParseIntError { kind: InvalidDigit }'
}

# One broken setting, and 120 tests that fail only because of it.
held_out_pytest() {
    local bad i
    bad=$(item_at "$1" 121)
    printf 'def load():\n    return {"host": "db"}["pool" + "_size"]\n' >settings.py
    {
        printf 'import logging, settings\ndef status(): return 503\n'
        for i in {1..121}; do
            printf 'def test_the_service_answers_the_request_that_has_the_number_%d():\n' "$i"
            ((i != bad)) || echo '    settings.load()'
            printf '    logging.error("no answer to request %d")\n    assert status() == 200\n' "$i"
        done
    } >test_service.py
    command='pytest'
    explanation="KeyError: 'pool_size'"
}

# Pretty output: one wrong call among 300 complaints about unused names.
held_out_tsc() {
    local bad i
    bad=$(item_at "$1" 301)
    echo '{"compilerOptions": {"lib": ["es5"], "types": [], "noEmit": true, "noUnusedLocals": true}}' >tsconfig.json
    for i in $(seq -w 301); do
        if ((10#$i == bad)); then
            echo 'export const total = [1, 2].lenght;'
        else
            echo "const spare$(tr 0-9 a-j <<<"$i") = 1; export {};"
        fi >"module$i.ts"
    done
    command='tsc --pretty'
    explanation="Property 'lenght' does not exist"
}

# One link error among programs that build with warnings.
held_out_gcc() {
    local bad program i
    bad=$(item_at "$1" 21)
    for program in $(seq -w 21); do
        {
            echo '#include <stdio.h>'
            for i in {1..15}; do
                echo "void report_$i(long code) { printf(\"error: %d failed\", code); }"
            done
            echo 'int open_ledger(void);'
            if ((10#$program == bad)); then echo 'int main(void) { return open_ledger(); }'; else echo 'int main(void) {}'; fi
        } >"tool$program.c"
    done
    printf 'CFLAGS = -Wall -Werror=implicit\nall: $(basename $(sort $(wildcard *.c)))\n' >Makefile
    command='LC_ALL=C make -k'
    explanation="undefined reference to \`open_ledger'"
}

# One field differs deep in an object, among passing tests that print stack traces.
held_out_playwright() {
    local bad i
    bad=$(item_at "$1" 300)
    {
        echo 'const { test, expect } = require("@playwright/test");'
        echo 'const order = (tax) => ({ a: 1, b: 2, c: 3, d: 4, e: 5, f: 6, g: 7, prices: { net: 10, tax } });'
        for i in {1..300}; do
            if ((i == bad)); then
                echo "test('order', () => expect(order(1900 + 19)).toEqual(order(2000)));"
            else
                echo "test('recovers $i', () => console.log(new Error('socket $i closed')));"
            fi
        done
    } >orders.spec.js
    command='playwright test -j1 --reporter=line'
    explanation='"tax": 1919'
}
