import pytest
from hypothesis import given
from hypothesis import strategies as st

from ingest.trace.addresses import ADDRESS_LENGTH, Repositories, address_of

SPELLINGS = {
    "github.com/acme/shop": [
        "https://github.com/Acme/Shop.git",
        "https://ann:p@ss@www.github.com:443/acme/shop/?tab=readme#top",
        "git@github.com:acme/shop.git",
        "github.com:/acme/shop",
        "ssh://git@ssh.github.com:443/acme/shop.git/",
        "git+ssh://git@github.com:acme/shop",
        "git://github.com/acme/shop",
        "git@github.com-work:acme/shop.git",
        "github.com/acme/shop",
    ],
    "git.example.com/acme/web/shop": [
        "https://git.example.com:8443/acme/web/shop",
        "ssh://git@git.example.com:2222/acme/web/shop.git",
    ],
    "git.example.com/acme/shop": ["https://git.example.com/scm/acme/shop.git"],
    "dev.azure.com/acme/retail/shop": [
        "https://acme@dev.azure.com/acme/Retail/_git/shop",
        "git@ssh.dev.azure.com:v3/acme/retail/shop",
        "https://acme.visualstudio.com/DefaultCollection/retail/_git/shop",
        "acme@vs-ssh.visualstudio.com:v3/acme/retail/shop",
    ],
    "dev.azure.com/acme/shop/shop": ["https://dev.azure.com/acme/_git/shop"],
    "gitea/acme/shop": ["http://gitea:3000/acme/shop"],
    "acme/shop": ["Acme/Shop", "work:acme/shop.git", "http://proxy@127.0.0.1:4711/git/acme/shop"],
    "shop": ["shop", "/srv/git/shop.git", "../shop", "~/shop/.git", "file:///srv/shop", "C:\\git\\shop"],
    "": [None, " ", "/", "https://"],
}


@pytest.mark.parametrize(
    ("remote", "address"), [(remote, address) for address, remotes in SPELLINGS.items() for remote in remotes]
)
def test_every_spelling_of_a_remote_gives_one_address(remote, address):
    assert address_of(remote) == address


def test_long_addresses_are_cut_and_stay_apart():
    one, other = (address_of(f"https://example.com/{'group/' * 80}{end}/shop") for end in "ab")
    assert one != other and len(one) <= ADDRESS_LENGTH and one.endswith("/shop")


def test_a_name_grows_only_as_far_as_it_must():
    names = {
        "a.com/acme/blog": "blog",
        "a.com/search/api": "search/api",
        "a.com/pay/api": "a.com/pay/api",
        "b.com/pay/api": "b.com/pay/api",
        "b.com/eu/web/api": "eu/web/api",
        "b.com/us/web/api": "us/web/api",
    }
    assert Repositories(names).shown_names(names) == names


def test_an_address_with_a_host_is_not_taken_for_the_end_of_another():
    repositories = Repositories(["a.com/acme/shop", "b.com/a.com/acme/shop"])
    assert repositories.key("a.com/acme/shop") == "a.com/acme/shop"


@given(st.sets(st.lists(st.sampled_from(["a.com", "b", "c"]), min_size=1, max_size=4).map("/".join)))
def test_no_two_projects_are_shown_under_one_name(addresses):
    repositories = Repositories(addresses)
    keys = set(map(repositories.key, addresses))
    assert len(set(repositories.shown_names(keys).values())) == len(keys)
