package pack

import (
	"io"
	"io/fs"
	"sync"

	"github.com/klauspost/compress/zlib"
)

// A zlib reader or writer costs more to make than to run on a commit or a tree.
var inflaters, deflaters sync.Pool

// inflate reads one zlib stream. It reads nothing past its end if in is an io.ByteReader.
func inflate(in io.Reader) (io.ReadCloser, error) {
	if z, ok := inflaters.Get().(io.Reader); ok {
		return &inflater{z}, z.(zlib.Resetter).Reset(in, nil)
	}
	z, err := zlib.NewReader(in)
	return &inflater{z}, err
}

type inflater struct{ z io.Reader }

func (i *inflater) Read(p []byte) (int, error) {
	if i.z == nil {
		return 0, fs.ErrClosed
	}
	return i.z.Read(p)
}

func (i *inflater) Close() error {
	if i.z != nil {
		inflaters.Put(i.z)
		i.z = nil
	}
	return nil
}

// deflate writes one zlib stream, at the level that passes quickest over bodies, which are compressed already.
func deflate(out io.Writer, write func(io.Writer) error) error {
	z, ok := deflaters.Get().(*zlib.Writer)
	if !ok {
		z, _ = zlib.NewWriterLevel(nil, zlib.BestSpeed) // fails only for an unknown level
	}
	defer deflaters.Put(z)
	z.Reset(out)
	if err := write(z); err != nil {
		return err
	}
	return z.Close()
}
