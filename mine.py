from dataclasses import replace
from benchmark.registry.methods import find_method
METHOD = replace(find_method('linear-probe').method, name='mine', title='Mine')