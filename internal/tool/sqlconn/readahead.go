package sqlconn

import (
	"unsafe"

	"modernc.org/libc"
	lib "modernc.org/sqlite/lib"
)

const aheadBytes = 64 << 10

// A readAhead stands between SQLite and a file that does not change. SQLite asks the system for one page at a time,
// which takes a sixth of a publication's time. Mapping the file would count all of it as the process's memory.
type readAhead struct {
	hook, read readMethod // ours, which this keeps from the collector, and the file's own
	methods    uintptr    // C memory: the file's sqlite3_io_methods, with the hook
	block      uintptr    // C memory of aheadBytes
	start      int64      // where in the file the block is from, or -1
	last       int64      // the offset of the last read
}

// readAhead must precede the first statement. Without memory for it, the handle reads as before.
func (h *handle) readAhead() {
	const methodsSize = int(unsafe.Sizeof(ioMethods))
	file, code := h.sqliteFile()
	if code != lib.SQLITE_OK {
		return
	}
	memory := libc.Xmalloc(h.tls, libc.Tsize_t(methodsSize+aheadBytes))
	if memory == 0 {
		return
	}
	readAt := unsafe.Offsetof(ioMethods.FxRead)
	r := &readAhead{
		read:    method[readMethod](file, readAt),
		methods: memory,
		block:   memory + uintptr(methodsSize),
		start:   -1,
	}
	r.hook = r.readPage
	copy(libc.GoBytes(r.methods, methodsSize), libc.GoBytes(libc.AtomicLoadPUintptr(file), methodsSize))
	libc.AtomicStorePUintptr(r.methods+readAt, *(*uintptr)(unsafe.Pointer(&r.hook)))
	libc.AtomicStorePUintptr(file, r.methods)
	h.ahead = r
}

// readPage reads a whole block for a page that is near the last. A scan goes forwards, and SQLite's check backwards.
func (r *readAhead) readPage(tls *libc.TLS, file, page uintptr, size int32, offset int64) int32 {
	start := offset - offset%aheadBytes
	isNear := max(offset-r.last, r.last-offset) <= aheadBytes/4
	r.last = offset
	if isNear && start != r.start {
		r.start = -1
		if r.read(tls, file, r.block, aheadBytes, start) == lib.SQLITE_OK {
			r.start = start
		}
	}
	if start != r.start || offset+int64(size) > start+aheadBytes {
		return r.read(tls, file, page, size, offset)
	}
	copy(libc.GoBytes(page, int(size)), libc.GoBytes(r.block+uintptr(offset-start), int(size)))
	return lib.SQLITE_OK
}
