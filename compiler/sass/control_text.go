package sass

import "strconv"

// PortLetters names the ports whose operands may be reused.
const PortLetters = "abc"

// Append appends the control code as listings write it, such as " stall=4 yield wait=0,1".
func (c Control) Append(b []byte) []byte {
	const scoreboards = "012345"
	b = strconv.AppendInt(append(b, " stall="...), int64(c.Stall), 10)
	if c.Yield {
		b = append(b, " yield"...)
	}
	b = appendSet(b, " write=", c.WriteSB.Mask(), scoreboards)
	b = appendSet(b, " read=", c.ReadSB.Mask(), scoreboards)
	b = appendSet(b, " wait=", c.Wait, scoreboards)
	return appendSet(b, " reuse=", c.Reuse, PortLetters)
}

// appendSet lists the members of a mask, each by its character in names.
func appendSet(b []byte, prefix string, mask uint8, names string) []byte {
	for i := range len(names) {
		if mask>>i&1 != 0 {
			b = append(append(b, prefix...), names[i])
			prefix = ","
		}
	}
	return b
}
