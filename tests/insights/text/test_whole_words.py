import pytest

from insights.text.whole_words import has_words


@pytest.mark.parametrize(
    ("words", "text"),
    [
        ("ls", "ls"),
        ("ls", "cat tools&&ls -la|wc"),
        ("ls", "/bin/ls"),
        ("LS", "ls: cannot access 'x'"),
        ("`go  test`", "cd web\ngo\ttest ./..."),
        ("explain.go", "cmd/cli/explain.go:12"),
        ("explain", "cmd/cli/explain.go"),
        (".go", "explain.go"),
        ("cmd/cli/", r"C:\shop\cmd\cli\main.go"),
        ("golangci.yml", "Read .golangci.yml"),
        ("--disable-all", "unknown flag: --disable-all."),
        ("does not exist", "File does not exist."),
        ('no module named "x"', "No module named 'x'"),
        ("c++", "c++ (a|b) [x"),
        ("STRASSE", "cat Straße.txt"),
        ("café", "cat cafe\u0301.txt"),
        ("ошибка", "Ошибка: нет файла"),
        ("見つかりません", "ファイルが見つかりませんでした"),
        ("ls", "lsコマンド"),
        ("ไม่พบ", "ไม่พบไฟล์"),
        ("posix_spawn '/opt/Caskroo…", "ENOENT: posix_spawn '/opt/Caskroom/claude'"),
        ("pytest tests/test_cart.py -x", "pytest tests/test_ca…"),
    ],
)
def test_whole_words_are_found(words, text):
    assert has_words(text, words)


@pytest.mark.parametrize(
    ("words", "text"),
    [
        ("ls", "tools false calls lsof ls_all ls2"),
        ("ls", "git ls-files"),
        ("ls", "find . -ls"),
        ("ls", "cat notes | ls…"),
        ("go", "cat explain.go"),
        ("git", "cat .gitignore github.com"),
        ("go test", "cargo test"),
        ("go test", "go vet && npm test"),
        ("main.go", "cat domain.go"),
        ("-v", "pytest --v -vv a-v"),
        ("--disable", "lint --disable-all"),
        ("a.c", "abc"),
        ("caf", "café"),
        ("файл", "нет файла"),
        ("कम", "कमी"),
        ("…", "anything…"),
        ("``", "echo ''"),
        ("ls", "…"),
    ],
)
def test_parts_of_words_are_not(words, text):
    assert not has_words(text, words)
