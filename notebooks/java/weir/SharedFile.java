package weir;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import com.fasterxml.jackson.databind.node.ObjectNode;
import java.io.FileOutputStream;
import java.io.IOException;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.nio.file.StandardOpenOption;
import java.util.concurrent.Callable;

/** A JSON file that other processes read and change too. */
record SharedFile(Path path) {
  static final ObjectMapper JSON = new ObjectMapper();

  ObjectNode read() throws IOException {
    try {
      return (ObjectNode) JSON.readTree(Files.readAllBytes(path));
    } catch (NoSuchFileException absent) {
      return JSON.createObjectNode();
    }
  }

  /** Whole or not at all. Only for one who holds the lock. */
  void write(JsonNode content) throws IOException {
    Path draft = Path.of(path + ".new");
    try (FileOutputStream out = new FileOutputStream(draft.toFile())) {
      out.write(JSON.writerWithDefaultPrettyPrinter().writeValueAsBytes(content));
      out.getFD().sync();
    }
    Files.move(draft, path, StandardCopyOption.ATOMIC_MOVE);
  }

  <T> T locked(Callable<T> work) throws Exception {
    // A file's lock keeps out other processes, but not other threads.
    synchronized (path.toString().intern()) {
      try (FileChannel lock = FileChannel.open(
          Path.of(path + ".lock"), StandardOpenOption.CREATE, StandardOpenOption.WRITE)) {
        lock.lock();
        return work.call();
      }
    }
  }
}
