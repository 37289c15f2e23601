"""An import-linter contract: a package's `_modules` are imported only from inside it."""

from importlinter import Contract, ContractCheck, output


class PrivateModules(Contract):
    def check(self, graph, verbose):
        found = [
            f"{importer} -> {module}"
            for module in sorted(graph.modules)
            for package, private, _ in [module.partition("._")]
            for importer in graph.find_modules_that_directly_import(module)
            if private and not f"{importer}.".startswith(f"{package}.")
        ]
        return ContractCheck(kept=not found, metadata={"found": found})

    def render_broken_contract(self, check):
        for line in check.metadata["found"]:
            output.print_error(line)
