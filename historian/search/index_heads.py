"""Keeps the index abreast of where each work tree's HEAD is, doing work only for the commits that differ."""

import json
from contextlib import suppress

from historian.git import worktree
from historian.git.commits import branches_beyond, ids_between, ref_tips
from historian.git.repository import GitError, Repository
from historian.search.index import Index, Tree

_TIPS_BEFORE_REBASE = ("rebase-merge/orig-head", "rebase-apply/orig-head")


def follow(index: Index, repository: Repository) -> Tree | None:
    """The work tree's new place; None if its HEAD has not moved, which takes no git process to tell."""
    name = repository.worktree
    while True:
        stamp, before = worktree.stamp(*worktree.head_files(repository)), index.tree(name)
        if before and before.stamp == stamp:
            return None
        now = Tree(name, stamp, worktree.branch(repository), " ".join(_heads(repository)))
        left, joined = _difference(index, repository, before, now)
        with index.db.transaction():
            if index.tree(name) == before:  # or another process was first
                index.move(before, now, left, joined)
                return now


def name_branches(index: Index, repository: Repository) -> None:
    """Note a branch for each commit that HEAD lacks, and forget the work trees that are gone."""
    for tree in index.trees():
        if tree.name and not (repository.common_dir / "worktrees" / tree.name).exists():
            index.remove_tree(tree.name)
        elif tree.name == repository.worktree and index.lacks_commits(tree.name):
            index.set_branches(branches_beyond(repository, tree.heads.split()))


def _heads(repository: Repository) -> list[str]:
    """A branch keeps its decisions while a rebase has replayed only some of its commits."""
    rebased = (worktree.read_text(repository.git_dir / name).strip() for name in _TIPS_BEFORE_REBASE)
    return list(filter(None, [repository.head(), *rebased]))


def _difference(
    index: Index, repository: Repository, before: Tree | None, now: Tree
) -> tuple[list[str], list[str] | None]:
    """The commits that HEAD has left, and those that it has gained. None stands for all the others."""
    heads = now.heads.split()
    if before:
        with suppress(GitError):  # git has pruned the old HEAD
            old = before.heads.split()
            return ids_between(repository, heads, old), ids_between(repository, old, heads)
    if not index.has_commits():
        return [], None
    tips, read = ref_tips(repository), json.loads(index.progress().position)[0]
    with suppress(GitError):
        return ids_between(repository, heads, [*tips, *read]), None
    return ids_between(repository, heads, tips), None
