package weir;

import java.io.BufferedOutputStream;
import java.io.File;
import java.io.FileNotFoundException;
import java.io.FileOutputStream;
import java.io.IOException;
import java.net.URI;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.attribute.BasicFileAttributes;
import java.util.ArrayList;
import java.util.List;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.fs.FSDataInputStream;
import org.apache.hadoop.fs.FSDataOutputStream;
import org.apache.hadoop.fs.FileAlreadyExistsException;
import org.apache.hadoop.fs.FileStatus;
import org.apache.hadoop.fs.FileSystem;
import org.apache.hadoop.fs.FileUtil;
import org.apache.hadoop.fs.Path;
import org.apache.hadoop.fs.RawLocalFileSystem;
import org.apache.hadoop.fs.permission.FsPermission;
import org.apache.hadoop.util.Progressable;

/** Serves Spark the addresses of cloud stores from the folders that {@link Lake} gives. */
public final class LakeFileSystem extends FileSystem {
  private static final long BLOCK_SIZE = 128 << 20;
  private static final ThreadLocal<Boolean> MAKES_FOLDERS = ThreadLocal.withInitial(() -> true);

  private final RawLocalFileSystem disk = new RawLocalFileSystem();
  private URI uri;
  private Lake lake;

  @Override
  public void initialize(URI given, Configuration conf) throws IOException {
    super.initialize(given, conf);
    setConf(conf);
    String authority = given.getRawAuthority();
    uri = URI.create(given.getScheme() + "://" + (authority == null ? "/" : authority));
    lake = new Lake(conf);
    disk.initialize(URI.create("file:///"), conf);
  }

  private File local(Path path) throws IOException {
    return lake.locate(makeQualified(path).toUri()).toFile();
  }

  private FileStatus statusOf(Path path, File file) throws IOException {
    if (!file.exists()) {
      throw new FileNotFoundException(path + " does not exist. Here it would be " + file + ".");
    }
    BasicFileAttributes about = Files.readAttributes(file.toPath(), BasicFileAttributes.class);
    return new FileStatus(about.isDirectory() ? 0 : about.size(), about.isDirectory(), 1,
        BLOCK_SIZE, about.lastModifiedTime().toMillis(), path);
  }

  @Override
  public FileStatus getFileStatus(Path path) throws IOException {
    // A container is there before anything is put in it.
    if (makeQualified(path).isRoot()) {
      local(path).mkdirs();
    }
    return statusOf(makeQualified(path), local(path));
  }

  @Override
  public FileStatus[] listStatus(Path path) throws IOException {
    FileStatus self = getFileStatus(path);
    if (self.isFile()) {
      return new FileStatus[] {self};
    }

    File own = local(path);
    String folder = self.getPath().toUri().getPath();
    List<FileStatus> found = new ArrayList<>();
    for (String entry : lake.namesIn(self.getPath().toString())) {
      try {
        Path name = new Path(uri.getScheme(), uri.getAuthority(), folder + "/" + entry);
        File file = new File(own, entry);
        found.add(statusOf(name, file.exists() ? file : local(name)));
      } catch (FileNotFoundException | NoSuchFileException removed) {
        continue;
      }
    }
    return found.toArray(new FileStatus[0]);
  }

  @Override
  public FSDataInputStream open(Path path, int bufferSize) throws IOException {
    return disk.open(new Path(local(path).toURI()), bufferSize);
  }

  /** The file is on the disk once it is closed, since a Delta commit may name it next. */
  private FSDataOutputStream write(File file, boolean appends) throws IOException {
    FileOutputStream raw = new FileOutputStream(file, appends);
    BufferedOutputStream synced = new BufferedOutputStream(raw, 1 << 16) {
      @Override
      public void close() throws IOException {
        if (raw.getFD().valid()) {
          flush();
          raw.getFD().sync();
        }
        super.close();
      }
    };
    return new FSDataOutputStream(synced, statistics, file.length());
  }

  @Override
  public FSDataOutputStream create(Path path, FsPermission permission, boolean overwrite,
      int bufferSize, short replication, long blockSize, Progressable progress) throws IOException {
    File file = local(path);
    Files.createDirectories(file.getParentFile().toPath());
    if (!file.createNewFile() && !overwrite) {
      throw new FileAlreadyExistsException(path + " exists already.");
    }
    return write(file, false);
  }

  @Override
  public FSDataOutputStream append(Path path, int bufferSize, Progressable progress)
      throws IOException {
    return write(local(path), true);
  }

  /** It never replaces a file. Delta's commits count on that, as weir's own do. */
  @Override
  public boolean rename(Path from, Path to) throws IOException {
    File source = local(from);
    File target = local(to).isDirectory() ? new File(local(to), source.getName()) : local(to);
    if (!source.exists() || target.exists()) {
      return false;
    }
    Files.createDirectories(target.getParentFile().toPath());
    if (source.isDirectory()) {
      return source.renameTo(target);
    }

    try {
      Files.createLink(target.toPath(), source.toPath());
    } catch (java.nio.file.FileAlreadyExistsException taken) {
      return false;
    }
    return source.delete();
  }

  @Override
  public boolean delete(Path path, boolean recursive) throws IOException {
    File file = local(path);
    if (file.isDirectory() && !recursive && FileUtil.list(file).length > 0) {
      throw new IOException(path + " is a folder that is not empty.");
    }
    return file.exists() && FileUtil.fullyDelete(file);
  }

  @Override
  public boolean mkdirs(Path path, FsPermission permission) throws IOException {
    if (MAKES_FOLDERS.get()) {
      Files.createDirectories(local(path).toPath());
    }
    return true;
  }

  static void withoutMakingFolders(Runnable work) {
    MAKES_FOLDERS.set(false);
    try {
      work.run();
    } finally {
      MAKES_FOLDERS.remove();
    }
  }

  @Override
  public URI getUri() {
    return uri;
  }

  @Override
  public Path getWorkingDirectory() {
    return new Path(uri.getScheme(), uri.getAuthority(), "/");
  }

  @Override
  public void setWorkingDirectory(Path path) {
    throw new UnsupportedOperationException("The lake has no working directory.");
  }
}
