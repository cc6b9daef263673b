package photo

import "encoding/binary"

const pngSignature = "\x89PNG\r\n\x1a\n"

func pngExif(data []byte) []byte {
	const header, checksum = 8, 4
	for rest := data[len(pngSignature):]; len(rest) >= header+checksum; {
		size := uint64(binary.BigEndian.Uint32(rest))
		if size > uint64(len(rest)-header-checksum) {
			break
		}
		if string(rest[4:header]) == "eXIf" {
			return rest[header : header+size]
		}
		rest = rest[header+size+checksum:]
	}
	return nil
}
