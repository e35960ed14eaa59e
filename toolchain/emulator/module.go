package emulator

import (
	"encoding/binary"
	"fmt"
	"slices"

	"github.com/rules-cubin/rules_cubin/compiler/cubin"
	"github.com/rules-cubin/rules_cubin/compiler/sass"
)

// Module is a loaded cubin.
type Module struct {
	device    *Device
	cubin     *cubin.Module
	variables map[string]uint64 // their addresses
	constants *allocation       // bank 3
	addresses []byte            // bank 4
	system    []string          // the system functions that it names
	programs  map[string]*program
}

// Load loads a cubin, and allocates and initializes its variables.
func (d *Device) Load(image []byte) (*Module, error) {
	read, err := cubin.Read(image)
	if err != nil {
		return nil, err
	}
	var total uint64
	for _, v := range read.Variables {
		// All are checked first, so that a refusal costs no memory.
		total += uint64(v.Size)
		if err := d.memory.checkRoom(total); err != nil {
			return nil, fmt.Errorf("variable %s: %w", v.Name, err)
		}
	}
	m := &Module{device: d, cubin: read, variables: map[string]uint64{}, programs: map[string]*program{}}
	m.constants, err = d.memory.allocateZeros(uint64(read.ConstSize()), allocationAlignment)
	if err != nil {
		return nil, fmt.Errorf("constant variables: %w", err)
	}
	m.constants.readOnly = true
	for _, v := range read.Variables {
		if v.Space == cubin.Const {
			m.variables[v.Name] = m.constants.base + uint64(v.Offset)
			continue
		}
		a, err := d.memory.allocateZeros(uint64(v.Size), max(uint64(v.Align), allocationAlignment))
		if err != nil {
			return nil, fmt.Errorf("variable %s: %w", v.Name, err)
		}
		m.variables[v.Name] = a.base
	}
	for i := range read.Variables {
		if err := m.initialize(&read.Variables[i]); err != nil {
			return nil, fmt.Errorf("variable %s: %w", read.Variables[i].Name, err)
		}
	}
	for _, address := range read.Addresses {
		m.addresses = binary.LittleEndian.AppendUint64(m.addresses, m.resolve(address))
	}
	return m, nil
}

func (m *Module) initialize(v *cubin.Variable) error {
	base := m.variables[v.Name]
	if err := m.device.Write(base, v.Init); err != nil {
		return err
	}
	for _, r := range v.Relocations {
		address := binary.LittleEndian.AppendUint64(nil, m.resolve(r.Address))
		if err := m.device.Write(base+uint64(r.Offset), address); err != nil {
			return err
		}
	}
	return nil
}

func (m *Module) resolve(a cubin.Address) uint64 {
	address, known := m.variables[a.Symbol]
	if !known && a.Symbol != "" {
		if i := slices.IndexFunc(m.cubin.Kernels, func(k cubin.Kernel) bool { return k.Name == a.Symbol }); i >= 0 {
			address = kernelBase + uint64(i)*sass.InstBytes
		} else {
			if !slices.Contains(m.system, a.Symbol) {
				m.system = append(m.system, a.Symbol)
			}
			address = systemBase + uint64(slices.Index(m.system, a.Symbol))*sass.InstBytes
		}
	}
	return address + uint64(a.Addend)
}

// systemFunction returns the name of the system function at an address.
func (m *Module) systemFunction(address uint64) (string, bool) {
	if i := (address - systemBase) / sass.InstBytes; i < uint64(len(m.system)) && address%sass.InstBytes == 0 {
		return m.system[i], true
	}
	return "", false
}

// Symbol returns the address and size of a .global or .const variable, for Read and Write.
func (m *Module) Symbol(name string) (address, size uint64, err error) {
	v := m.cubin.Variable(name)
	if v == nil {
		return 0, 0, fmt.Errorf("the module has no variable %q", name)
	}
	return m.variables[name], uint64(v.Size), nil
}

// program returns a kernel, decoding it on first use.
func (m *Module) program(name string) (*program, error) {
	if m.programs[name] == nil {
		k := m.cubin.Kernel(name)
		if k == nil {
			return nil, fmt.Errorf("the module has no kernel %q", name)
		}
		m.programs[name] = newProgram(m, k)
	}
	return m.programs[name], nil
}
