"""Prints the Hartree-Fock and MP2 energies of a water molecule, in hartrees."""

from pyscf import gto, mp, scf

water = gto.M(atom="O 0 0 0; H 0 0.757 0.587; H 0 -0.757 0.587", basis="cc-pvdz", verbose=0)
field = scf.RHF(water).run(conv_tol=1e-11)
assert field.converged
print(f"{field.e_tot:.8f} {mp.MP2(field).run().e_tot:.7f}")
