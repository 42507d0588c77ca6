import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.FileNotFoundException;
import java.io.IOException;
import java.net.HttpURLConnection;
import java.net.URI;
import java.net.URLEncoder;
import java.nio.charset.StandardCharsets;
import java.util.Map;
import java.util.TreeMap;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.fs.FSDataInputStream;
import org.apache.hadoop.fs.FSDataOutputStream;
import org.apache.hadoop.fs.FSInputStream;
import org.apache.hadoop.fs.FileStatus;
import org.apache.hadoop.fs.FileSystem;
import org.apache.hadoop.fs.Path;
import org.apache.hadoop.fs.permission.FsPermission;
import org.apache.hadoop.util.Progressable;

/** Stands in for hadoop-azure, which Spark does not ship and which Azurite cannot serve. */
public final class AzuriteFileSystem extends FileSystem {
  private static final Pattern BLOB =
      Pattern.compile("<Name>(.*?)</Name>.*?<Content-Length>(\\d+)</Content-Length>");

  private URI uri;
  private String container;
  private String signature;

  @Override
  public void initialize(URI given, Configuration conf) throws IOException {
    super.initialize(given, conf);
    setConf(conf);
    uri = URI.create(given.getScheme() + "://" + given.getAuthority());
    container = "http://%s/%s/%s".formatted(
        conf.get("fs.azure.abfs.endpoint"), given.getHost(), given.getUserInfo());
    signature = conf.get("fs.azure.sas.fixed.token");
  }

  private static String encoded(String text) {
    return URLEncoder.encode(text, StandardCharsets.UTF_8).replace("+", "%20").replace("%2F", "/");
  }

  private static String nameOf(Path path) {
    return path.toUri().getPath().replaceFirst("^/", "");
  }

  private byte[] request(String method, String target, byte[] body) throws IOException {
    URI address = URI.create(container + target + signature);
    HttpURLConnection connection = (HttpURLConnection) address.toURL().openConnection();
    connection.setRequestMethod(method);
    if (body != null) {
      connection.setRequestProperty("x-ms-blob-type", "BlockBlob");
      connection.setRequestProperty("Content-Type", "application/octet-stream");
      connection.setDoOutput(true);
      connection.getOutputStream().write(body);
    }
    return connection.getInputStream().readAllBytes();
  }

  private byte[] blob(String method, String name, byte[] body) throws IOException {
    return request(method, "/" + encoded(name) + "?", body);
  }

  /** The size of the blob of this name, and of each below it. */
  private Map<String, Long> under(String name) throws IOException {
    byte[] listing = request("GET", "?restype=container&comp=list&prefix=" + encoded(name) + "&", null);
    Map<String, Long> sizes = new TreeMap<>();
    for (Matcher blob = BLOB.matcher(new String(listing, StandardCharsets.UTF_8)); blob.find(); ) {
      if (blob.group(1).equals(name) || blob.group(1).startsWith(name + "/")) {
        sizes.put(blob.group(1), Long.valueOf(blob.group(2)));
      }
    }
    return sizes;
  }

  @Override
  public FileStatus getFileStatus(Path path) throws IOException {
    Map<String, Long> sizes = under(nameOf(path));
    if (sizes.isEmpty()) {
      throw new FileNotFoundException(path.toString());
    }
    Long size = sizes.get(nameOf(path));
    return new FileStatus(size == null ? 0 : size, size == null, 1, 1 << 26, 0, makeQualified(path));
  }

  @Override
  public FileStatus[] listStatus(Path path) throws IOException {
    FileStatus self = getFileStatus(path);
    if (self.isFile()) {
      return new FileStatus[] {self};
    }
    Map<String, FileStatus> children = new TreeMap<>();
    for (String name : under(nameOf(path)).keySet()) {
      String child = name.substring(nameOf(path).length() + 1).split("/")[0];
      if (!child.isEmpty()) {
        children.put(child, getFileStatus(new Path(path, child)));
      }
    }
    return children.values().toArray(new FileStatus[0]);
  }

  @Override
  public FSDataInputStream open(Path path, int bufferSize) throws IOException {
    byte[] bytes = blob("GET", nameOf(path), null);
    ByteArrayInputStream input = new ByteArrayInputStream(bytes);
    return new FSDataInputStream(new FSInputStream() {
      @Override
      public void seek(long place) {
        input.reset();
        input.skip(place);
      }

      @Override
      public long getPos() {
        return bytes.length - input.available();
      }

      @Override
      public boolean seekToNewSource(long place) {
        return false;
      }

      @Override
      public int read() {
        return input.read();
      }
    });
  }

  @Override
  public FSDataOutputStream create(Path path, FsPermission permission, boolean overwrite,
      int bufferSize, short replication, long blockSize, Progressable progress) {
    return new FSDataOutputStream(new ByteArrayOutputStream() {
      @Override
      public void close() throws IOException {
        blob("PUT", nameOf(path), toByteArray());
      }
    }, null);
  }

  @Override
  public boolean rename(Path from, Path to) throws IOException {
    for (String name : under(nameOf(from)).keySet()) {
      blob("PUT", nameOf(to) + name.substring(nameOf(from).length()), blob("GET", name, null));
    }
    return delete(from, true);
  }

  @Override
  public boolean delete(Path path, boolean recursive) throws IOException {
    Map<String, Long> found = under(nameOf(path));
    for (String name : found.keySet()) {
      blob("DELETE", name, null);
    }
    return !found.isEmpty();
  }

  @Override
  public boolean mkdirs(Path path, FsPermission permission) throws IOException {
    blob("PUT", nameOf(path) + "/", new byte[0]);
    return true;
  }

  @Override
  public FSDataOutputStream append(Path path, int bufferSize, Progressable progress) {
    throw new UnsupportedOperationException();
  }

  @Override
  public URI getUri() {
    return uri;
  }

  @Override
  public Path getWorkingDirectory() {
    return new Path(uri + "/");
  }

  @Override
  public void setWorkingDirectory(Path path) {
    throw new UnsupportedOperationException();
  }
}
