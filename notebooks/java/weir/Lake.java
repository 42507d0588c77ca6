package weir;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import java.io.IOException;
import java.net.URI;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Locale;
import java.util.Set;
import java.util.TreeSet;
import org.apache.hadoop.conf.Configuration;

/**
 * Says where on this machine an address of a notebook's leads. weir lists the accounts in
 * lake.json, and the mounts that notebooks make are kept in mounts.json.
 */
public final class Lake {
  private static final Set<String> AZURE = Set.of("abfs", "abfss", "wasb", "wasbs", "adl");

  private final Path folder;
  private final SharedFile published;
  private final SharedFile mounts;

  public Lake(Configuration conf) {
    folder = Path.of(conf.get("weir.folder"));
    published = new SharedFile(folder.resolve("lake.json"));
    mounts = new SharedFile(folder.resolve("mounts.json"));
  }

  /** An address with no scheme is on dbfs:/. */
  public String locate(String address) throws IOException {
    return locate(new org.apache.hadoop.fs.Path(address).toUri()).toString();
  }

  Path locate(URI address) throws IOException {
    String scheme = address.getScheme() == null ? "dbfs" : address.getScheme();
    String path = address.getPath().replaceAll("^/+|/+$", "");
    if (scheme.equals("file")) {
      return Path.of("/", path);
    }
    if (AZURE.contains(scheme)) {
      return inAccount(address.getAuthority(), path);
    }
    if (scheme.equals("dbfs") || scheme.equals("synfs")) {
      // dbfs://mnt/x is a common slip for dbfs:/mnt/x.
      String top = address.getAuthority() == null ? "" : address.getAuthority() + "/";
      return onDbfs("/" + (scheme.equals("synfs") ? "synfs/" : "") + top + path);
    }
    throw new IOException("weir does not support " + scheme + ":// addresses in a notebook.");
  }

  private Path inAccount(String authority, String path) throws IOException {
    if (authority == null || !authority.matches("([\\w $%-]+@)?[\\w-]+(\\.[\\w.-]+)?")) {
      throw new IOException("'" + authority + "' is not of the form CONTAINER@ACCOUNT.HOST.");
    }
    int at = authority.indexOf('@');
    String account = authority.substring(at + 1).split("\\.")[0].toLowerCase(Locale.ROOT);
    String inside = at < 0 ? path : authority.substring(0, at) + "/" + path;

    ObjectNode lake = published.read();
    if (Lakehouses.serves(account)) {
      return new Lakehouses(lake).locate(authority.substring(0, Math.max(at, 0)), account, path);
    }
    JsonNode known = lake.path("accounts").get(account);
    return known != null
        ? within(folderOf(known, account), inside)
        : within(folderOf(lake.path("others"), account).resolve(account), inside);
  }

  /** weir.yaml's mounts come first, then those that were made, then those that code shows. */
  private Path onDbfs(String path) throws IOException {
    ObjectNode lake = published.read();
    ObjectNode made = mounts.read();
    for (String point = path; !point.isEmpty(); point = point.replaceFirst("/[^/]*$", "")) {
      String rest = path.substring(point.length());
      if (lake.path("mounts").has(point)) {
        return within(folderOf(lake.path("mounts").get(point), ""), rest);
      }
      JsonNode source = made.has(point) ? made.get(point) : lake.path("declared").get(point);
      if (source != null) {
        return within(Path.of(locate(source.asText())), rest);
      }
    }

    // Rows that were written there would never reach the lake.
    if (path.startsWith("/mnt/")
        && !leadsToMount(path, lake.path("mounts"), made, lake.path("declared"))) {
      String point = "/mnt/" + path.split("/")[2];
      throw new IOException("Nothing is mounted at " + path + ". Add to weir.yaml: "
          + "notebooks: { mounts: { " + point + ": LINKED_SERVICE/CONTAINER } }");
    }
    return within(folder.resolve("dbfs"), path);
  }

  private static boolean leadsToMount(String path, JsonNode... tables) {
    for (JsonNode table : tables) {
      if (table.properties().stream().anyMatch(entry -> entry.getKey().startsWith(path + "/"))) {
        return true;
      }
    }
    return false;
  }

  static Path folderOf(JsonNode place, String account) throws IOException {
    if (!place.has("folder")) {
      throw new IOException(place.path("refusal").asText().replace("{account}", account));
    }
    return Path.of(place.get("folder").asText());
  }

  static Path within(Path root, String path) throws IOException {
    Path inside = root.resolve(path.replaceFirst("^/+", "")).normalize();
    if (!inside.startsWith(root.normalize())) {
      throw new IOException("The path '" + path + "' leads outside its store.");
    }
    return inside;
  }

  Lakehouses lakehouses() throws IOException {
    return new Lakehouses(published.read());
  }

  /** What a folder holds, with any shortcuts of a lakehouse's. None if it is missing. */
  public List<String> namesIn(String address) throws IOException {
    URI uri = new org.apache.hadoop.fs.Path(address).toUri();
    String[] own = locate(uri).toFile().list();
    TreeSet<String> names = new TreeSet<>(own == null ? List.of() : List.of(own));
    Path folder = locate(uri);
    for (JsonNode lakehouse : lakehouses().all()) {
      for (var shortcut : lakehouse.path("shortcuts").properties()) {
        Path place = Path.of(lakehouse.path("folder").asText(), shortcut.getKey());
        if (place.getParent().equals(folder)) {
          names.add(place.getFileName().toString());
        }
      }
    }
    return List.copyOf(names);
  }

  /** The folder that a notebook's CREATE SCHEMA gives it: null if none does, empty if unclear. */
  String declaredLocation(String schema) throws IOException {
    return published.read().path("schemas").path(schema).textValue();
  }

  /** The sources by their mount points, as JSON. */
  public String mounted() throws IOException {
    ObjectNode all = mounts.read();
    for (var entry : published.read().path("mounts").properties()) {
      all.set(entry.getKey(), entry.getValue().get("source"));
    }
    return all.toString();
  }

  /** With no source, it unmounts. */
  public void mount(String point, String source) throws Exception {
    if (source != null) {
      URI address = new org.apache.hadoop.fs.Path(source).toUri();
      if (!AZURE.contains(String.valueOf(address.getScheme()))) {
        throw new IOException("weir does not support a mount of '" + source + "'. Only Azure "
            + "Storage can be mounted, or a linked service under notebooks.mounts in weir.yaml.");
      }
      // So that it shows in a listing of the folder above.
      Files.createDirectories(within(folder.resolve("dbfs"), point));
    }
    mounts.locked(() -> {
      ObjectNode all = mounts.read();
      mounts.write(source == null ? all.without(point) : all.put(point, source));
      return null;
    });
    if (source == null) {
      within(folder.resolve("dbfs"), point).toFile().delete();
    }
  }
}
